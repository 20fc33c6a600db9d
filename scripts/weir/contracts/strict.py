"""What all the parts of a contract share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict

Record = dict[str, Any]

one_or_many = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Names = Annotated[list[str], one_or_many]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def written(self) -> Record:
        """What a file must say to give these values."""
        return self.model_dump(mode="json", exclude_defaults=True)
