"""`kairos eval`."""

import typer

from kairos.cli.context import chosen_home, say

commands = typer.Typer()


@commands.command("eval")
def eval_(context: typer.Context) -> None:
    """Score the configured model in scratch homes. It makes paid model calls, and exits 1 on a fail."""
    from kairos.config import load_settings
    from kairos.evaluation import Card, evaluate, load

    settings, scenarios = load_settings(chosen_home(context)), load()
    typer.echo(
        f"最多 {len(scenarios)} 个场景，会真的调用模型和搜索。只用临时目录，不碰你的数据，也不发消息。"
    )
    results = []
    for result in evaluate(settings, scenarios):
        say(str(result))
        results.append(result)
    card = Card(results)
    typer.echo(f"\n{card}")
    raise typer.Exit(0 if card.passed else 1)
