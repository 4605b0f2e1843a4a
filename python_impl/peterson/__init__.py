"""Peterson's lock for two threads, and a driver that runs each as a PlusCal process."""
