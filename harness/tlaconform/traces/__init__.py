"""What TLC found, as data, and the file formats that hold it."""
