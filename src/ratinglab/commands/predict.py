"""Score a file of user and item pairs with an exported model, in the file's order.

usage: ratinglab predict from=DIR input=PAIRS.csv [output=OUT.csv] [KEY=VALUE ...]

  from=DIR      an exported model, or models:/NAME@ALIAS
  input=FILE    the columns user and item, in any form that `train` reads
  output=FILE   .csv or .parquet: user, item, prediction, known; default: standard output
  ratings=FILE  new users' ratings: item, rating and, for several users, user

A pair whose user or item the model has never seen gets a fallback, and `known` is false.

read_input.KEY and read_ratings.KEY say how to read the files, as dataset.KEY does for `train`.
"""

from pathlib import Path

from ratinglab.commands.asking import AskingSettings, open_model, say
from ratinglab.config.command import command_settings
from ratinglab.errors import UserError
from ratinglab.serving.destination import check_file
from ratinglab.serving.settings import ReadInput
from ratinglab.workspace import Workspace


class PredictSettings(AskingSettings):
    """The keys of conf/predict.yaml."""

    input: Path | None = None
    read_input: ReadInput = ReadInput()


def main(arguments: list[str]) -> int:
    settings = command_settings("predict", arguments, PredictSettings, Workspace())
    if settings.input is None:
        raise UserError("input= is required: a file with the columns user and item")
    if settings.output:
        columns = {"user", "item", "prediction", "known"}
        check_file(settings.output, columns, [settings.input, settings.ratings])

    # After the settings, so that mistakes fail fast.
    from ratinglab.data.queries import read_pairs
    from ratinglab.serving.output import write
    from ratinglab.sweep.progress import counted

    pairs = read_pairs(settings.input, settings.read_input)
    say("\n".join(pairs.summary))
    recommender, ratings = open_model(settings)
    found = recommender.predict(pairs, ratings, say)
    write([found], settings.output)
    if cold := int((~found["known"]).sum()):
        items = int((~found["item"].isin(recommender.item_ids)).sum())
        say(
            f"{cold:,} of {counted(len(found), 'pair')} got the fallback, marked known=false: "
            f"{items:,} with an unknown item, and {cold - items:,} more with an unknown user."
        )
    if settings.output:
        say(f"Wrote {counted(len(found), 'prediction')} to {settings.output}.")
    return 0
