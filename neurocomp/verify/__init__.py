"""The independent check of derivatives."""
