"""The compiled loops. Images are float32, laid out as (image, row, column, channel)."""
