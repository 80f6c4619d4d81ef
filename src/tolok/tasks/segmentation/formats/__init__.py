"""Label maps from folders of pictures and from arrays."""
