"""The API's routes. What each takes and gives is read from its function's annotations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import BaseModel, ValidationError

from roundproof_schemas.errors import BadInput
from roundproof_services.console.api import operations
from roundproof_services.console.api.models import NoQuery
from roundproof_services.console.visit import Result, Visit

PREFIX = "/api/v1"
_ROUND = "/pits/{pit}/rounds/{round}"


@dataclass(frozen=True)
class Endpoint:
    method: str
    path: str
    operation: Callable[[Visit, Any], Result]

    @cached_property
    def takes(self) -> type[BaseModel]:
        """The query of a GET, or the body of a POST."""
        model: type[BaseModel] = list(get_type_hints(self.operation).values())[1]
        return model

    @cached_property
    def gives(self) -> type:
        result: type = get_type_hints(self.operation)["return"]
        return result

    def __call__(self, visit: Visit) -> Result:
        try:
            if self.method == "POST":
                NoQuery.model_validate(visit.request.query)
                asked = self.takes.model_validate_json(visit.request.body)
            else:
                asked = self.takes.model_validate(visit.request.query)
        except ValidationError as error:
            first = error.errors()[0]
            name = first["loc"][0] if first["loc"] else "The body"
            raise BadInput(f"{name}: {first['msg'].rstrip('.')}.") from None
        return self.operation(visit, asked)


ENDPOINTS = [
    Endpoint("GET", "/pits", operations.list_pits),
    Endpoint("GET", "/pits/{pit}", operations.get_pit),
    Endpoint("GET", "/pits/{pit}/ticker", operations.stream_ticker),
    Endpoint("GET", _ROUND, operations.get_round),
    Endpoint("GET", f"{_ROUND}/evidence", operations.get_evidence),
    Endpoint("POST", f"{_ROUND}/links", operations.create_link),
    Endpoint("GET", "/pits/{pit}/operators/{operator}/instructions", operations.list_instructions),
    Endpoint("GET", "/search", operations.search),
]
