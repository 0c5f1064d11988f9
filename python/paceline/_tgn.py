"""A temporal graph network with the feel of scikit-learn."""

from __future__ import annotations

import ctypes
import json
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

from paceline import _tgn_header as c
from paceline._errors import Error, MissedError, warn_of_baselines
from paceline._estimator import Estimator
from paceline._frames import Frame, Table
from paceline._tables import Source, cell, check_duration, events_source, nodes_source, with_labels

Floats: TypeAlias = NDArray[np.float32]
Columns: TypeAlias = str | Sequence[str] | None
Kind: TypeAlias = Literal["any", "source", "destination"]

_STATE = "state.safetensors"


class Recommendations(NamedTuple):
    """A row for each source, the likeliest first. A short row ends in None and NaN."""

    destinations: NDArray[Any]
    probabilities: Floats


def _listed(columns: Columns) -> str | None:
    return columns if columns is None or isinstance(columns, str) else ",".join(columns) or "none"


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _one_or_many(nodes: Any) -> list[object]:
    """Iterating over a frame would give its columns' names, or its columns."""
    shape = getattr(nodes, "shape", ())
    if len(shape) > 1:
        if shape[1:] != (1,):
            raise ValueError(f"give one column of ids, not a table of the shape {shape}")
        if hasattr(nodes, "iloc"):
            nodes = nodes.iloc[:, 0]
        else:
            nodes = nodes[0] if hasattr(nodes, "num_columns") else nodes[:, 0]
    if hasattr(nodes, "to_pylist"):
        return list(nodes.to_pylist())
    if isinstance(nodes, Iterable) and not isinstance(nodes, str | bytes):
        return list(nodes)
    return [nodes]


def _ids(nodes: object) -> list[str]:
    ids = [cell(node).strip(" \t\xa0") for node in _one_or_many(nodes)]
    if any("\0" in text for text in ids):
        raise ValueError("an id cannot hold a NUL")
    return ids


def _array(ids: Sequence[str]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * (len(ids) + 1))(*(text.encode() for text in ids))


def _list(given: object) -> c.List | None:
    """Destinations for every source, or a mapping from each source to its own."""
    if given is None:
        return None
    if isinstance(given, os.PathLike):
        return c.List(data=c.path(given))
    if not isinstance(given, Mapping):
        ids = _ids(given)
        return c.List(destinations=_array(ids), count=len(ids))
    lists = [_ids(each) for each in given.values()]
    sources = [source for source, ids in zip(_ids(given), lists, strict=True) for _ in ids]
    destinations = [each for ids in lists for each in ids]
    return c.List(destinations=_array(destinations), sources=_array(sources), count=len(sources))


def _are_whole(ids: Iterable[str]) -> bool:
    return all(re.fullmatch("0|-?[1-9][0-9]*", text) for text in ids)


class _Live:
    """An open run. `scratch` holds it if nobody has saved it yet."""

    def __init__(self, folder: Path, scratch: str | None = None, **options: Any) -> None:
        self.folder, self.call, self.handle = folder.absolute(), c.Caller(), ctypes.c_void_p()
        if scratch:
            weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        weakref.finalize(self, c.library().pace_live_free, self.handle)
        opening = c.LiveOptions(monitor=self.call.monitor, **options)
        self.call("live_open", ctypes.byref(self.handle), os.fsencode(self.folder), opening)
        config = json.loads((folder / "config.json").read_bytes())
        self.schema, self.has_label = config["table"], "label" in config
        self._max_gap: str | None = None
        # The frames that it was trained on, for evaluating: its events and its nodes.
        self.frames: list[Frame | None] = [None, None]

    def set_max_gap(self, max_gap: str | None) -> None:
        if max_gap != self._max_gap:
            self.call("live_set_max_gap", self.handle, max_gap.encode() if max_gap else None)
            self._max_gap = max_gap

    def ask(self, what: str, **request: Any) -> tuple[list[list[str]], Floats]:
        """The answer's columns of text, and its numbers."""
        answer = ctypes.POINTER(c.Table)()
        try:
            self.call(f"live_{what}", ctypes.byref(answer), self.handle, c.Request(**request))
            table = answer.contents
            width = 0 if what == "predict" else table.text_columns
            texts = [text.decode() for text in table.texts[: table.rows * width]]
            numbers = np.ctypeslib.as_array(table.numbers, (table.rows, table.number_columns))
            return [texts[column::width] for column in range(width)], numbers.copy()
        finally:
            c.library().pace_live_table_free(answer)

    def ask_about(
        self, what: str, ids: list[str] | None, at: object, **request: Any
    ) -> tuple[list[list[str]], Floats]:
        if ids is not None:
            request |= {"nodes": _array(ids), "node_count": len(ids)}
        check_duration(at, self.schema)
        return self.ask(what, at=None if at is None else cell(at), **request)

    def save(self, folder: Path, overwrite: bool = False) -> None:
        try:
            self.call("live_save_run", self.handle, os.fsencode(folder), overwrite)
        except Error:
            raise
        except ValueError as refusal:
            raise FileExistsError(str(refusal)) from None


@dataclass(kw_only=True, eq=False)
class TGN(Estimator):
    """Learns how likely two nodes are to interact at a given time, and follows their graph.

    The parameters are the flags of `paceline train tgn`, and None keeps a default. Events are a
    path, a frame of pandas, Polars or PyArrow, a dict of columns, an array with a row for each
    event, or a tuple `(sources, destinations, times)` with perhaps a matrix of features after them.
    Notes go to the logger "paceline". Calls release the GIL, and Ctrl-C ends them.
    """

    __module__ = "paceline"

    memory_width: int | None = None
    time_width: int | None = None
    embedding_width: int | None = None
    neighbours: int | None = None
    heads: int | None = None
    dropout: float | None = None
    pair_history: bool = True
    messages: Literal["auto", "mean", "last"] = "auto"
    protocol: Literal["paceline", "dyglib"] = "paceline"
    batch: int | None = None
    epochs: int | None = None
    steps: int | None = None
    patience: int | None = None
    target: float | None = None
    lr: float | None = None
    seed: int = 0
    threads: int | None = None
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    state_dir: str | os.PathLike[str] | None = None
    max_gap: str | float | None = None
    max_lateness: str | float | None = None
    label_delay: str | float | None = None
    negatives: Literal["auto", "random", "mixed"] = "auto"
    _live: _Live | None = field(default=None, init=False, repr=False)

    def fit(
        self,
        events: Table,
        y: Any = None,
        *,
        source: str | None = None,
        destination: str | None = None,
        time: str | None = None,
        label: str | None = None,
        features: Columns = None,
        ignore: Columns = None,
        node_features: Table | None = None,
        bipartite: bool | None = None,
        time_unit: str | None = None,
        date_order: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        skip_blank: bool = False,
        as_written: bool = False,
        val_fraction: float | None = None,
        test_fraction: float | None = None,
    ) -> TGN:
        """Trains anew. Afterwards the model knows all of the events, the test's included.

        `y` gives the events' labels, as a column named by `label` would. A missed `target` raises
        MissedError, and still leaves the model trained.
        """
        if y is not None:
            name = getattr(y, "name", None)
            label = label or (name if isinstance(name, str) and name else "label")
            events = with_labels(events, label, y)
        columns = c.EventsOptions(
            source=source,
            destination=destination,
            time=time,
            label=label,
            features=_listed(features),
            ignore=_listed(ignore or None),
            bipartite=bipartite is True,
            shared_ids=bipartite is False,
            time_unit=time_unit,
            date_order=date_order,
            decimal=decimal,
            encoding=encoding,
            skip_blank=skip_blank,
            as_written=as_written,
            val_fraction=c.or_off(val_fraction),
            test_fraction=c.or_off(test_fraction),
        )
        return self._train(events, node_features, columns, None)

    def partial_fit(
        self,
        events: Table,
        *,
        features: Columns = None,
        node_features: Table | None = None,
        time_unit: str | None = None,
        date_order: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        skip_blank: bool = False,
        as_written: bool = False,
        val_fraction: float | None = None,
        test_fraction: float | None = None,
        allow_repeats: bool = False,
    ) -> TGN:
        """Goes on from the weights and the graph as they are, on newer events.

        `features` cannot change. Naming them says that none of them is target leakage.
        """
        columns = c.EventsOptions(
            features=_listed(features),
            time_unit=time_unit,
            date_order=date_order,
            decimal=decimal,
            encoding=encoding,
            skip_blank=skip_blank,
            as_written=as_written,
            val_fraction=c.or_off(val_fraction),
            test_fraction=c.or_off(test_fraction),
        )
        return self._train(events, node_features, columns, self._open, allow_repeats)

    @overload
    def predict(
        self,
        events: Table,
        *,
        update: bool = ...,
        return_label: Literal[False] = ...,
        allow_repeats: bool = ...,
        time_unit: str | None = ...,
        date_order: str | None = ...,
        decimal: str | None = ...,
        encoding: str | None = ...,
        skip_blank: bool = ...,
        as_written: bool = ...,
    ) -> Floats: ...
    @overload
    def predict(
        self,
        events: Table,
        *,
        update: bool = ...,
        return_label: Literal[True],
        allow_repeats: bool = ...,
        time_unit: str | None = ...,
        date_order: str | None = ...,
        decimal: str | None = ...,
        encoding: str | None = ...,
        skip_blank: bool = ...,
        as_written: bool = ...,
    ) -> tuple[Floats, Floats]: ...
    def predict(
        self,
        events: Table,
        *,
        update: bool = True,
        return_label: bool = False,
        allow_repeats: bool = False,
        time_unit: str | None = None,
        date_order: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        skip_blank: bool = False,
        as_written: bool = False,
    ) -> Floats | tuple[Floats, Floats]:
        """Each event's probability, in the rows' order, and with `return_label` its label's too.

        With `update`, each event is taken in once it has been scored. A call that fails or is
        interrupted takes nothing in. Events that were taken in before need `allow_repeats`.
        """
        live = self._open
        if return_label and not live.has_label:
            raise ValueError("the model has learnt no label; give fit a `label` of two values")
        data = events_source(events, live.schema)
        columns = c.EventsOptions(
            time_unit=time_unit,
            date_order=date_order,
            decimal=decimal,
            encoding=encoding,
            skip_blank=skip_blank,
            as_written=as_written,
        )
        _, scores = live.ask(
            "predict",
            data=c.path(data),
            events=columns,
            no_update=not update,
            allow_repeats=allow_repeats,
        )
        return (scores[:, 0].copy(), scores[:, 1].copy()) if return_label else scores[:, 0].copy()

    def predict_proba(self, events: Table, *, update: bool = False) -> Floats:
        """Two columns, for no and yes: of the label if one was learnt, and else of the event."""
        if self._open.has_label:
            yes = self.predict(events, update=update, return_label=True)[1]
        else:
            yes = self.predict(events, update=update)
        return np.column_stack([1 - yes, yes])

    def add_labels(
        self,
        labels: Table,
        *,
        time_unit: str | None = None,
        date_order: str | None = None,
        encoding: str | None = None,
        skip_blank: bool = False,
    ) -> None:
        """Gives earlier events their labels, in a model with a `label_delay`.

        The table has the training log's source, destination, time and label columns. A label that
        comes twice counts once. A call that fails changes nothing.
        """
        live = self._open
        data = events_source(labels, live.schema)
        columns = c.EventsOptions(
            time_unit=time_unit, date_order=date_order, encoding=encoding, skip_blank=skip_blank
        )
        live.call("live_label", live.handle, c.Request(data=c.path(data), events=columns))

    def recommend(
        self,
        sources: object,
        top: int = 10,
        *,
        at: object = None,
        unmet: bool = False,
        candidates: object = None,
        exclude: object = None,
        exact: bool = False,
    ) -> Recommendations:
        """The likeliest destinations of one source or of many, just after the last event or `at`.

        `candidates` are the only destinations to score, and `exclude` are left out. Each is a list
        of ids, a dict from a source to its own list, or the `Path` of a file as for the command.
        Among many destinations only retrieved candidates are scored, unless `exact` is set.
        Ids come back as `int` if the sources and all of them are whole numbers, and else as `str`.
        """
        if top < 1:
            raise ValueError(f"top must be 1 or more, not {top}")
        sources = _one_or_many(sources)
        ids = _ids(sources)
        (whose, found), numbers = self._open.ask_about(
            "recommend",
            ids,
            at,
            top=top,
            unmet=unmet,
            candidates=_list(candidates),
            exclude=_list(exclude),
            exact=exact,
        )
        as_numbers = not any(isinstance(source, str) for source in sources) and _are_whole(found)
        width = int(numbers[:, 0].max(initial=0))
        destinations = np.full((len(ids), width), None)
        probabilities = np.full((len(ids), width), np.nan, np.float32)
        row = -1
        for source, destination, (rank, probability) in zip(whose, found, numbers, strict=True):
            row = ids.index(source, row + 1) if rank == 1 else row
            destinations[row, int(rank) - 1] = int(destination) if as_numbers else destination
            probabilities[row, int(rank) - 1] = probability
        return Recommendations(destinations, probabilities)

    def embed(self, nodes: object = None, *, kind: Kind = "any", at: object = None) -> Floats:
        """A row for each of `nodes`, or for each of `self.nodes(kind)`."""
        ids = None if nodes is None else _ids(nodes)
        return self._open.ask_about("embed", ids, at, kind=c.place("kind", kind, c.KINDS))[1]

    def nodes(self, kind: Kind = "any") -> list[str]:
        """The ids that the model knows. `kind` picks one side of a bipartite graph."""
        return self._open.ask_about("embed", None, None, kind=c.place("kind", kind, c.KINDS))[0][0]

    def evaluate(
        self,
        events: Table | None = None,
        *,
        node_features: Table | None = None,
        split: Literal["test", "val"] = "test",
        ranked: int | None = None,
        encoding: str | None = None,
    ) -> dict[str, Any]:
        """What `paceline eval --json` gives, for the latest `fit` or `partial_fit`.

        Give that call's tables if they have moved, or if they were frames and the model has since
        been loaded or unpickled: a run does not store them. Give newer events to monitor the model
        on them, from the graph as it is now. It does not take them in.
        """
        live = self._open
        data = live.frames[0] if events is None else events_source(events, live.schema)
        nodes = live.frames[1] if node_features is None else nodes_source(node_features)
        with tempfile.TemporaryDirectory(prefix="paceline-") as scratch:
            now = Path(scratch) / "now"
            if events is not None:
                live.save(now)
            options = c.EvaluateOptions(
                data=c.path(data),
                node_features=c.path(nodes),
                validation=c.place("split", split, ("test", "val")),
                ranked=c.or_off(ranked),
                threads=self.threads,
                state_dir=c.path(self.state_dir),
                encoding=encoding,
                state=None if events is None else c.path(now / "state.safetensors"),
                max_gap=_text(self.max_gap),
                json=True,
                monitor=live.call.monitor,
            )
            text = live.call.text("evaluate_tgn", os.fsencode(live.folder), options)
        return dict(json.loads(text))

    @property
    def record_(self) -> dict[str, Any]:
        """The run's record, with its scores under "quality"."""
        return dict(json.loads((self._open.folder / "run.json").read_bytes()))

    @property
    def events_(self) -> int:
        """How many events the model has taken in."""
        return int(c.library().pace_live_events(self._open.handle))

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes a run, with the graph as it is now, for `load` and for the commands.

        The folder that the model was loaded from just gets the new state. Another run is replaced
        only with `overwrite`, and a file that no run wrote never is.
        """
        self._open.save(Path(folder).absolute(), overwrite)

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        *,
        state: str | os.PathLike[str] | None = None,
        fresh: bool = False,
        node_features: Table | None = None,
        encoding: str | None = None,
        batch: int | None = None,
        threads: int | None = None,
        state_dir: str | os.PathLike[str] | None = None,
        max_gap: str | float | None = None,
        max_lateness: str | float | None = None,
    ) -> TGN:
        """Opens a run of `save` or of `paceline train tgn`; with `fresh`, on an empty graph."""
        model = cls(batch=batch, threads=threads, state_dir=state_dir, max_gap=max_gap)
        model.max_lateness = max_lateness
        nodes = nodes_source(node_features)
        model._live = _Live(
            Path(folder),
            state=c.path(state),
            fresh=fresh,
            save_to=str(Path(folder).absolute() / _STATE),
            encoding=encoding,
            node_features=c.path(nodes),
            batch=batch,
            threads=threads,
            state_dir=c.path(state_dir),
            max_lateness=_text(max_lateness),
        )
        return model

    def __sklearn_is_fitted__(self) -> bool:
        return self._live is not None

    def _write_run(self, folder: Path) -> None:
        self._open.save(folder)

    def _read_run(self, folder: Path, scratch: str) -> None:
        self._live = _Live(
            folder,
            scratch,
            batch=self.batch,
            threads=self.threads,
            state_dir=c.path(self.state_dir),
            max_lateness=_text(self.max_lateness),
        )

    @property
    def _open(self) -> _Live:
        if self._live is None:
            raise Error("the model is not trained yet; call fit, or TGN.load")
        self._live.set_max_gap(_text(self.max_gap))
        return self._live

    def _train(
        self,
        events: Table,
        nodes: Table | None,
        columns: c.EventsOptions,
        earlier: _Live | None,
        allow_repeats: bool = False,
    ) -> TGN:
        data = events_source(events, earlier.schema if earlier else None)
        sources: list[Source | None] = [data, nodes_source(nodes)]
        scratch, run, missed = Path(tempfile.mkdtemp(prefix="paceline-")), ctypes.c_void_p(), None
        call = c.Caller()
        try:
            if earlier:
                earlier.save(scratch / "earlier")
            model = self._model_options(
                events=columns,
                node_features=c.path(sources[1]),
                from_=str(scratch / "earlier") if earlier else None,
                allow_repeats=allow_repeats,
            )
            training = self._train_options(out=str(scratch / "run"), monitor=call.monitor)
            call("train_tgn", ctypes.byref(run), os.fsencode(data), training, model)
        except MissedError as error:
            missed = error
        except BaseException:
            shutil.rmtree(scratch, ignore_errors=True)
            raise
        finally:
            c.library().pace_run_free(run)
        self._read_run(scratch / "run", str(scratch))
        self._open.frames = [each if isinstance(each, Frame) else None for each in sources]
        warn_of_baselines(self.record_, stacklevel=3)
        if missed:
            raise missed
        return self

    def _model_options(self, **others: Any) -> c.TgnOptions:
        return c.TgnOptions(
            memory_width=self.memory_width,
            time_width=self.time_width,
            embedding_width=self.embedding_width,
            neighbours=self.neighbours,
            heads=self.heads,
            dropout=c.or_off(self.dropout),
            no_pair_history=not self.pair_history,
            messages=c.place("messages", self.messages, c.MESSAGES),
            protocol=c.place("protocol", self.protocol, c.PROTOCOLS),
            state_dir=c.path(self.state_dir),
            max_gap=_text(self.max_gap),
            label_delay=_text(self.label_delay),
            negatives=c.place("negatives", self.negatives, c.NEGATIVES),
            **others,
        )
