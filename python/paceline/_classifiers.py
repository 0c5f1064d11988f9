"""Classifiers of texts and of images that follow scikit-learn."""

from __future__ import annotations

import ctypes
import json
import os
import re
import shutil
import tempfile
import unicodedata
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from paceline import _classifier_header as h
from paceline import _tgn_header as c
from paceline._arrow import is_missing
from paceline._errors import Error, InputError, MissedError, warn_of_baselines
from paceline._estimator import Estimator
from paceline._frames import Table, as_path, with_column
from paceline._image_files import files_of

Source: TypeAlias = str | os.PathLike[str]
_Self = TypeVar("_Self", bound="_Classifier")


def _name_of(label: Any) -> str | None:
    """A label as the library names its class: composed, without padding, and 1.0 as 1."""
    if is_missing(label):
        return None
    if isinstance(label, bool | np.bool_):
        return str(label).lower()
    text = unicodedata.normalize("NFC", label.decode() if isinstance(label, bytes) else str(label))
    return re.sub(r"^(-?[0-9]+)\.0+$", r"\1", text.strip(" \t\xa0"))


def _labels_of(y: Any) -> NDArray[Any]:
    labels = np.asarray(y)
    if labels.shape[1:] == (1,):
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"y must have one label for each sample, not the shape {labels.shape}")
    if labels.dtype.kind == "U" and isinstance(y, list | tuple) and any(map(is_missing, y)):
        return np.array(y, dtype=object)  # NumPy has written a NaN as "nan"
    return labels


def _names_of(y: Any) -> list[str | None]:
    return [_name_of(label) for label in _labels_of(y)]


def _classes_in(y: Any) -> NDArray[Any]:
    labels = _labels_of(y)
    classes = np.unique(labels[[not is_missing(label) for label in labels]])
    if len(set(_names_of(classes))) < len(classes):
        raise ValueError("some labels differ only in spaces or in a closing .0; spell them alike")
    return classes


def _classes_named(names: Sequence[str]) -> NDArray[Any]:
    are_whole = all(re.fullmatch("0|-?[1-9][0-9]{0,17}", name) for name in names)
    return np.unique([int(name) for name in names] if are_whole else list(names))


class _Predictor:
    """An open model. `scratch` holds it if nobody has saved it yet."""

    def __init__(self, model: Source, scratch: str | None, **options: Any) -> None:
        library = h.library()
        self.call, self.handle = c.Caller(library), ctypes.c_void_p()
        if scratch:
            weakref.finalize(self, shutil.rmtree, scratch, ignore_errors=True)
        weakref.finalize(self, library.pace_predictor_free, self.handle)
        self.max_length: int | None = options["max_length"]
        opening = h.PredictorOptions(monitor=self.call.monitor, **options)
        self.call("predictor_open", ctypes.byref(self.handle), os.fsencode(model), opening)
        self.folder = Path(os.fsdecode(library.pace_predictor_folder(self.handle))).absolute()
        count = ctypes.c_size_t()
        names = library.pace_predictor_classes(self.handle, ctypes.byref(count))
        self.names: list[str] = [name.decode() for name in names[: count.value]]

    def probabilities(self, data: Source, **options: Any) -> NDArray[np.float32]:
        answer = ctypes.POINTER(h.Probabilities)()
        try:
            arguments = self.handle, os.fsencode(data), h.PredictOptions(**options)
            self.call("predict_probabilities", ctypes.byref(answer), *arguments)
            found = answer.contents
            return np.ctypeslib.as_array(found.values, (found.rows, found.classes)).copy()
        finally:
            h.library().pace_probabilities_free(answer)


@dataclass(kw_only=True, eq=False)
class _Classifier(Estimator):
    """What the two classifiers share. None keeps a default of the command."""

    model: Source | None = None
    batch: int | None = None
    epochs: int | None = None
    steps: int | None = None
    eval_steps: int | None = None
    patience: int | None = None
    target: float | None = None
    lr: float | None = None
    warm_up: float | None = None
    weight_decay: float | None = None
    val_fraction: float | None = None
    skip_blank: bool = False
    as_written: bool = False
    probe: bool = True
    oversample: bool = True
    encoding: str | None = None
    seed: int = 0
    threads: int | None = None
    device: str | None = None
    precision: Literal["auto", "fp32", "bf16", "tf32"] = "auto"
    _predictor: _Predictor | None = field(default=None, init=False, repr=False)
    _classes: Any = field(default=None, init=False, repr=False)

    def _labelled(self, X: Any, y: Any, folder: Path) -> tuple[Source, dict[str, Any]]:
        """The samples behind a path, and the options that name its columns. `folder` is empty."""
        raise NotImplementedError

    def _probabilities(self, X: Any) -> NDArray[np.float32]:
        raise NotImplementedError

    def _training_call(self, **shared: Any) -> tuple[str, c.Options]:
        raise NotImplementedError

    def fit(
        self: _Self,
        X: Any,
        y: Any = None,
        *,
        label: str | None = None,
        val: Any = None,
        test: Any = None,
    ) -> _Self:
        """Trains anew. Without `y`, X holds the labels, in the column `label` if it must be named.

        `val` and `test` are given as the training data is: as a pair (X, y) if that has a `y`. A
        missed `target` raises MissedError, and still leaves the model trained.
        """
        classes = None if y is None else _classes_in(y)
        scratch, missed = Path(tempfile.mkdtemp(prefix="paceline-")), None
        try:
            with tempfile.TemporaryDirectory(prefix="paceline-") as inputs:
                data, columns = self._labelled(X, y, Path(inputs))
                held = {
                    name: self._held_out(part, y is not None, Path(inputs, name))
                    for name, part in (("val", val), ("test", test))
                    if part is not None
                }
                paths = {name: c.path(part) for name, part in held.items()}
                self._train(data, scratch / "run", **{"label": label, **columns}, **paths)
        except MissedError as error:
            missed = error
        except BaseException:
            shutil.rmtree(scratch, ignore_errors=True)
            raise
        for checkpoint in (scratch / "run").glob("checkpoint-*"):
            checkpoint.unlink()
        self._read_run(scratch / "run", str(scratch))
        if classes is not None:
            self._classes = classes[np.isin(np.array(_names_of(classes)), self._open.names)]
            if len(self._classes) != len(self._open.names):
                self._predictor = None
                raise ValueError("two labels in y are spellings of one class; spell them alike")
        warn_of_baselines(self.record_, stacklevel=2)
        if missed:
            raise missed
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """A row for each sample and a column for each of `classes_`. A damaged image, or a row of
        a table that is all blank, gets NaN."""
        found = self._probabilities(X)
        places = {name: place for place, name in enumerate(_names_of(self.classes_))}
        shares = np.zeros((len(found), len(self.classes_)))
        np.add.at(shares.T, [places[_name_of(name)] for name in self._open.names], found.T)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest of `classes_` for each sample."""
        shares = self.predict_proba(X)
        if len(unread := np.flatnonzero(np.isnan(shares[:, 0]))):
            raise InputError(
                f"sample {unread[0]} is blank or damaged ({len(unread)} in all), so it has no "
                "class; leave it out, or call predict_proba, which gives it NaN"
            )
        return np.asarray(self.classes_[shares.argmax(axis=1)])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. As in scikit-learn, a label that is no class counts as a mistake."""
        labels, classes = _names_of(y), _names_of(self.classes_)
        if None in labels or set(classes).isdisjoint(labels):
            raise InputError(f"y has a missing label, or none of the classes {classes[:10]}")
        hits = [
            ours == label for ours, label in zip(_names_of(self.predict(X)), labels, strict=True)
        ]
        return float(np.average(hits, weights=sample_weight))

    def evaluate(
        self,
        X: Any,
        y: Any = None,
        *,
        label: str | None = None,
        map: Mapping[Any, Any] | None = None,
    ) -> dict[str, Any]:
        """What `paceline eval --json` gives. `map` leads from labels to the model's classes."""
        pairs = [f"{_name_of(theirs)}={_name_of(ours)}" for theirs, ours in (map or {}).items()]
        with tempfile.TemporaryDirectory(prefix="paceline-") as inputs:
            data, columns = self._labelled(X, y, Path(inputs))
            options = h.ScoreOptions(
                **{"label": label, **columns},
                map=c.strings(pairs),
                skip_blank=self.skip_blank,
                as_written=self.as_written,
                json=True,
            )
            arguments = self._open.handle, os.fsencode(data), options
            return dict(json.loads(self._open.call.text("evaluate_classifier", *arguments)))

    @property
    def classes_(self) -> NDArray[Any]:
        """The labels of `y`, sorted. Names from a file are `int` if all are whole, else `str`."""
        if self._predictor is None:
            raise AttributeError("the model has no classes yet; call fit or load")
        return np.asarray(self._classes)

    @property
    def record_(self) -> dict[str, Any]:
        """The run's record, with its scores under "quality"."""
        record = self._predictor.folder / "run.json" if self._predictor else None
        if not record or not record.exists():
            raise AttributeError("only a model that Paceline has trained has a record")
        return dict(json.loads(record.read_bytes()))

    def save(self, folder: Source) -> None:
        """Writes the run into a new or empty folder, for `load`, the commands and Transformers."""
        if Path(folder).exists() and any(Path(folder).iterdir()):
            raise FileExistsError(f"{folder} is not empty; remove it, or name another folder")
        self._write_run(Path(folder))

    @classmethod
    def load(cls: type[_Self], model: Source, **parameters: Any) -> _Self:
        """Opens a run, or a Hugging Face classifier by its folder or name."""
        loaded = cls(**parameters)
        loaded._read_run(model, None)
        return loaded

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return self._predictor is not None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"classes": self._classes}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._classes = state["classes"]

    def _write_run(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for path in self._open.folder.iterdir():
            if path.is_file() and not path.name.startswith((".", "checkpoint-")):
                shutil.copyfile(path, folder / path.name)

    def _read_run(self, folder: Source, scratch: str | None) -> None:
        self._predictor = _Predictor(
            folder,
            scratch,
            max_length=getattr(self, "max_length", None),
            threads=self.threads,
            precision=c.place("precision", self.precision, c.PRECISIONS),
            device=self.device,
        )
        self._classes = _classes_named(self._predictor.names)

    @property
    def _open(self) -> _Predictor:
        if self._predictor is None:
            raise Error(f"the model is not trained yet; call fit, or {type(self).__name__}.load")
        return self._predictor

    def _held_out(self, part: Any, is_pair: bool, folder: Path) -> Source:
        if is_pair != (isinstance(part, tuple) and len(part) == 2):
            raise TypeError("val and test are pairs (X, y) if fit has a y, and otherwise are not")
        folder.mkdir()
        X, y = part if is_pair else (part, None)
        return self._labelled(X, y, folder)[0]

    def _train(self, data: Source, out: Path, **columns: Any) -> None:
        call, run = c.Caller(h.library()), ctypes.c_void_p()
        training = self._train_options(
            out=str(out),
            device=self.device,
            eval_steps=c.or_off(self.eval_steps),
            monitor=call.monitor,
        )
        name, options = self._training_call(
            model=c.path(self.model),
            warm_up=c.or_off(self.warm_up),
            weight_decay=c.or_off(self.weight_decay),
            val_fraction=self.val_fraction,
            skip_blank=self.skip_blank,
            as_written=self.as_written,
            no_probe=not self.probe,
            no_oversample=not self.oversample,
            **columns,
        )
        try:
            call(name, ctypes.byref(run), os.fsencode(data), training, options)
        finally:
            c.library().pace_run_free(run)


def _is_table(X: Any) -> bool:
    """As in scikit-learn, a frame whose columns are only numbered is an array."""
    names = X.column_names if hasattr(X, "column_names") else getattr(X, "columns", ())
    named = any(isinstance(name, str) for name in names)
    return named or isinstance(X, str | os.PathLike | Mapping)


@dataclass(kw_only=True, eq=False)
class TextClassifier(_Classifier):
    """Fine-tunes a model of the BERT family. The parameters are the flags of `paceline train bert`.

    X is a sequence of texts or of pairs of texts, a data frame, or the path of a table.
    """

    __module__ = "paceline"

    text: str | Sequence[str] | None = None
    max_length: int | None = None
    accumulate: int | None = None
    clip: float | None = None
    dropout: float | None = None

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"length": self._predictor and self._predictor.max_length}

    def __setstate__(self, state: dict[str, Any]) -> None:
        """The model opens with the length that it had, which `set_params` does not change."""
        own = state["parameters"]
        super().__setstate__(state | {"parameters": own | {"max_length": state.get("length")}})
        self.max_length = own["max_length"]

    def _table(self, X: Any) -> tuple[Table, dict[str, Any]]:
        names = self.text.split(",") if isinstance(self.text, str) else list(self.text or ())
        if not _is_table(X):
            rows = np.array(X if hasattr(X, "__len__") else list(X), dtype=object)
            if rows.ndim == 0 or len(rows) == 0 or rows.shape[1:] not in ((), (1,), (2,)):
                raise ValueError(
                    f"X must be texts or pairs of texts, not of the shape {rows.shape}"
                )
            columns = rows.reshape(len(rows), -1).T
            names = names if len(names) == len(columns) else ["text", "text_pair"][: len(columns)]
            # With its number, a row whose text is empty is not blank.
            X = dict(zip(names, columns, strict=True)) | {"row_id": np.arange(len(rows))}
        return X, {"text": ",".join(names) or None, "encoding": self.encoding}

    def _labelled(self, X: Any, y: Any, folder: Path) -> tuple[Source, dict[str, Any]]:
        if y is None and not _is_table(X):
            raise TypeError("give the texts' labels as y")
        table, columns = self._table(X)
        if y is not None:
            columns["label"] = "labels (y)"  # a frame may have its own "y" or "label"
            table = with_column(table, columns["label"], _names_of(y))
        return as_path(table, "texts"), columns

    def _probabilities(self, X: Any) -> NDArray[np.float32]:
        if isinstance(X, str) and X != "-" and not os.access(X, os.F_OK):
            raise InputError(f"there is no file {X!r}; to classify one text, put it in a list")
        table, columns = self._table(X)
        trained = getattr(self, "record_", {}).get("data", {}).get("text_columns")
        if trained and not _is_table(X) and trained != len(table) - 1:
            raise ValueError(
                f"the model was trained on {'pairs of' if trained == 2 else 'single'} texts"
            )
        return self._open.probabilities(as_path(table, "texts"), **columns)

    def _training_call(self, **shared: Any) -> tuple[str, c.Options]:
        return "train_bert", h.BertOptions(
            max_length=self.max_length,
            accumulate=self.accumulate,
            clip=c.or_off(self.clip),
            dropout=c.or_off(self.dropout),
            **shared,
        )


@dataclass(kw_only=True, eq=False)
class ImageClassifier(_Classifier):
    """Trains a ResNet. The parameters are the flags of `paceline train resnet`.

    X is a sequence of paths, PIL images or uint8 arrays. To fit and evaluate without `y`, it is the
    path of anything that the command takes, such as a folder with a folder for each class.
    """

    __module__ = "paceline"

    image: str | None = None
    image_size: int | None = None
    crop: float | None = None
    shift: int | None = None
    flip: bool | None = None
    momentum: float | None = None
    label_smoothing: float | None = None

    def _labelled(self, X: Any, y: Any, folder: Path) -> tuple[Source, dict[str, Any]]:
        if isinstance(X, str | os.PathLike) != (y is None):
            raise TypeError("give either the path of a labelled set, or images and their labels y")
        if y is None:
            return X, {"image": self.image, "encoding": self.encoding}
        files, labels = files_of(X, folder), _names_of(y)
        if len(files) != len(labels):
            raise ValueError(f"there are {len(files)} images and {len(labels)} labels")
        with (table := folder / "images.jsonl").open("w") as out:  # in CSV, "01" would be 1
            for file, label in zip(files, labels, strict=True):
                print(json.dumps({"image": file, "label": label}), file=out)
        return table, {"image": "image", "label": "label"}

    def _probabilities(self, X: Any) -> NDArray[np.float32]:
        with tempfile.TemporaryDirectory(prefix="paceline-") as inputs:
            files = files_of([X] if isinstance(X, str | os.PathLike) else X, Path(inputs))
            if not files or any(Path(file).is_dir() for file in files):
                raise ValueError("list the images, so that the predictions have a known order")
            return self._open.probabilities(files[0], more=c.strings(files[1:]))

    def _training_call(self, **shared: Any) -> tuple[str, c.Options]:
        return "train_resnet", h.ResnetOptions(
            image_size=self.image_size,
            crop=c.or_off(self.crop),
            shift=c.or_off(self.shift),
            flip=bool(self.flip),
            no_flip=self.flip is not None and not self.flip,
            momentum=c.or_off(self.momentum),
            label_smoothing=c.or_off(self.label_smoothing),
            **shared,
        )
