"""Tables of grades, and the logs of the harnesses that write them."""
