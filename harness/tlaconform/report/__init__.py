"""Terminal, JSON, JUnit and HTML reports, all from the same findings."""
