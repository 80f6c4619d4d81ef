"""Structs with abstract methods."""

from abc import ABCMeta

from msgspec import StructMeta


class Abstract(StructMeta, ABCMeta):
    """The metaclass of a struct that cannot be made until its abstract methods are defined."""
