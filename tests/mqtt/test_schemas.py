import json
import re

from click.testing import CliRunner
from jsonschema import Draft202012Validator

from edge.commands import main
from edge.sinks.mqtt.crossing import will
from edge.sinks.mqtt.schemas import schemas
from tests.mqtt.validation import SCHEMAS

PAGE = SCHEMAS.with_name("mqtt.md")


def contents(folder):
    return {path.relative_to(folder): json.loads(path.read_text()) for path in folder.rglob("*.json")}


def test_the_committed_schemas_are_those_of_the_code(tmp_path):
    assert CliRunner().invoke(main, ["schema", str(tmp_path)]).exit_code == 0
    assert contents(tmp_path) == contents(SCHEMAS), "run: kerbwatch schema docs/schemas"
    for schema in contents(SCHEMAS).values():
        Draft202012Validator.check_schema(schema)


def test_a_folder_that_cannot_be_made_is_bad_input(tmp_path):
    (tmp_path / "file").touch()
    assert CliRunner().invoke(main, ["schema", str(tmp_path / "file")]).exit_code == 2


def test_the_will_is_a_state_like_any_other_and_a_wrong_state_is_refused():
    validator, state = Draft202012Validator(schemas()["crossing"]), json.loads(will())
    validator.validate(state)
    assert not any(validator.is_valid(state | wrong) for wrong in ({"call": None}, {"waiting": -1}, {"seq": "1"}))


def test_the_page_names_every_field_and_its_examples_are_valid():
    page, all_schemas = PAGE.read_text() + PAGE.with_name("bridge.md").read_text(), schemas()
    fields = {field for schema in all_schemas.values() for field in schema.get("properties", ())}
    assert [field for field in fields if f"`{field}`" not in page] == []
    examples = [json.loads(text) for text in re.findall(r"```json\n(.*?)```", page, re.DOTALL)]
    assert examples
    for example in examples:
        assert any(Draft202012Validator(schema).is_valid(example) for schema in all_schemas.values()), example
