"""Making calls from several threads or tasks at once, and finding an order that explains them."""
