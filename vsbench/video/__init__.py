"""Decoding, features, segmentation and export of video files."""
