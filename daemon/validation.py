"""Checks a config or a request against its model, and says in one line what is wrong."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from penstream.protocols.errors import PenstreamError

MAX_FAULTS_SHOWN = 3
Model = TypeVar("Model", bound=BaseModel)


def validate(model: type[Model], fields: object, place: str = "", context: object = None) -> Model:
    """The error never repeats a value, which may be a password or ink."""
    try:
        return model.model_validate(fields, context=context)
    except ValidationError as error:
        faults = []
        for fault in error.errors(include_input=False, include_url=False)[:MAX_FAULTS_SHOWN]:
            where = " ".join(f"#{part + 1}" if isinstance(part, int) else part[:64] for part in fault["loc"])
            what = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
            faults.append(": ".join(filter(None, (where, what.removeprefix("Value error, ")))))
        raise PenstreamError(place + "; ".join(faults)) from None
