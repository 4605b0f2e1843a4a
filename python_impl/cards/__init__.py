"""A random generator of cards, and the table on which their effects resolve."""
