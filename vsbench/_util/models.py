"""Reading JSON and YAML into checked models."""

from typing import Any, TypeVar

import pydantic

from vsbench._util.errors import VsbenchError

M = TypeVar("M", bound=pydantic.BaseModel)


def validated(model: type[M], content: Any) -> M:
    try:
        return model.model_validate(content)
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "its content"
        raise VsbenchError(f"{place}: {problem['msg']}") from error


def load_yaml(text: str) -> Any:
    import yaml

    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise VsbenchError(f"it is not valid YAML: {' '.join(str(error).split())}") from error
