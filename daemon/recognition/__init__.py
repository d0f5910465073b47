"""From ink to text: preprocessing, features, the TDNN, decoding and segmentation."""
