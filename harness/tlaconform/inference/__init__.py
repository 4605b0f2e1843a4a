"""What the text of a spec suggests about the types of its values."""
