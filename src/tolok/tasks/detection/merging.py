"""Detection in parts. Average precision ranks the detections of all images together, so each one is kept."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec import structs
from msgspec.structs import asdict, replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.kept_attributes import GROUP, joined_inputs, storable, with_group_as_attribute
from tolok.core.merging import Keeper
from tolok.io.columns.factor_names import suspect_named
from tolok.io.columns.hashes import for_storing
from tolok.io.inputs import Inputs
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Table, folded
from tolok.tasks.detection.concatenation import concat_scenes
from tolok.tasks.detection.formats.box_columns import ROLES
from tolok.tasks.detection.formats.shapes import IOU_TYPES
from tolok.tasks.detection.pieces import Piece
from tolok.tasks.detection.reading import read
from tolok.tasks.detection.scene import Side
from tolok.tasks.detection.stored_matches import MatchedScene

if TYPE_CHECKING:
    import polars as pl

ALWAYS_KEPT = (GROUP, "width", "height")  # the audits compare the boxes with the image's size


class DetectionKeeper(Keeper):
    name = "detection"
    reads_folders = True

    def piece_of(self, inputs: Inputs, settings: Settings, columns: Sequence[str]) -> Piece:
        """Keep one batch. Without detections it is kept in each geometry that its truth holds."""
        if settings.iou_type:
            return self._piece(inputs, settings, columns)
        try:
            piece = self._piece(inputs, settings, columns)
        except InputError:
            if shaped := self._without_detections(inputs, settings, columns):
                return shaped
            raise
        if len(piece.scene.found):
            return piece
        return replace(piece, otherwise=self._without_detections(inputs, settings, columns))

    def _without_detections(self, inputs: Inputs, settings: Settings, columns: Sequence[str]) -> Piece | None:
        """The batch in each geometry but boxes in which it can be read, and has no detection."""
        kept = None
        for iou_type in (each for each in reversed(IOU_TYPES) if each != "bbox"):
            with suppress(InputError):
                piece = self._piece(inputs, structs.replace(settings, iou_type=iou_type), columns)
                kept = kept if len(piece.scene.found) else replace(piece, otherwise=kept)
        return kept

    def _piece(self, inputs: Inputs, settings: Settings, columns: Sequence[str]) -> Piece:
        images = read(with_group_as_attribute(inputs), settings, self.name)
        scene = images.scene
        used = set(map(folded, (*columns, *ALWAYS_KEPT)))
        attributes = {
            name: storable(values if folded(name) in used else for_storing(column_of(values, name)).values)
            for name, values in scene.attributes.items()
            if folded(name) in used or (suspect_named(name) and not settings.independent)
        }
        # The caller may fill its arrays again.
        truth, found = Side.concat([scene.truth]), Side.concat([scene.found])
        return Piece(replace(scene, attributes=attributes, truth=truth, found=found), images.task.notes)

    def inputs_of(self, pieces: Sequence[Piece], notes: list[str]) -> Inputs:
        if len({piece.thresholds for piece in pieces}) > 1:
            raise InputError(
                "These parts were tallied in different ways, or for other metrics. Tally all alike."
            )
        settled = next((piece for piece in pieces if len(piece.scene.found)), pieces[0]).scene.iou_type
        pieces = [piece.read_as(settled) or piece for piece in pieces]
        scene = concat_scenes([piece.scene for piece in pieces])
        if pieces[0].thresholds:
            scene = MatchedScene(**asdict(scene), thresholds=pieces[0].thresholds)
        notes += [note for note in pieces[0].notes if all(note in each.notes for each in pieces)]
        return joined_inputs(scene, scene.attributes)

    def case_keys(self, table: Table, settings: Settings) -> pl.Series:
        """Name each row's image. One side may name an image by its path, and the other by its stem."""
        from tolok.io.columns.keys import key_text

        spelt = {folded(name): name for name in table.names}
        usual = (spelt[name] for name in ROLES["image"].split() if name in spelt)
        name = (settings.id_name and table.find(settings.id_name)) or next(usual, None)
        if name is None:
            raise InputError(f"{table.name} has no column for the image. Name it with --id-col.")
        stems = (
            key_text(table[name]).str.normalize("NFC").str.to_lowercase().str.extract(r"([^/\\.]*)[^/\\]*$")
        )
        return stems.str.strip_chars_start("0")


MERGER = DetectionKeeper()
