"""The command that puts a store on HTTP."""

from typing import Annotated

from typer import Option, Typer

from dedup.cli.options import StorePath

app = Typer()


@app.command()
def serve(
    store: StorePath = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="The port, or 0 for a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs $DEDUP_TOKEN.")] = "127.0.0.1",
) -> None:
    """Answer checks and take documents over HTTP. Makes the store if there is none."""
    from dedup.service import server

    server.serve(store, host, port)
