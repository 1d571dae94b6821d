"""A classifier that tells success from pictures, learned from the outcomes of takes."""
