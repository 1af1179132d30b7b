"""Commands that train the models and measure the product. Run as `python -m tools.NAME`."""
