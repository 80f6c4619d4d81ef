"""What an object or a detection is in the plane, and how much two of them overlap."""
