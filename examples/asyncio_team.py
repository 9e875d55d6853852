"""A manager asks a pool of workers in parallel. One attempt fails, and the mail comes again."""

import asyncio
import contextlib
import tempfile

import agentpost.aio

TEXTS = ["the quick brown fox", "jumps over", "the lazy dog"]


async def count_words(counter: agentpost.aio.Agent) -> None:
    """Serve the counter's mail. Readers that share a name share its mail."""
    while True:
        for mail in await counter.receive(wait=60):
            with contextlib.suppress(ConnectionError):
                async with mail:  # Keeps the lease alive, and fails the attempt on an exception.
                    if "lazy" in mail.body and mail.attempt == 1:
                        raise ConnectionError("the dictionary was not there")
                    await mail.reply(f"{len(mail.body.split())} words (attempt {mail.attempt})")


async def main(url: str) -> None:
    async with agentpost.aio.connect(url) as office:
        manager, counter = await office.join("manager"), await office.join("counter")
        await office.configure("backoff", 0.1)
        async with asyncio.TaskGroup() as group:
            workers = [group.create_task(count_words(counter)) for _ in range(2)]
            answers = await asyncio.gather(*(manager.ask("counter", text) for text in TEXTS))
            for worker in workers:
                worker.cancel()
    for text, answer in zip(TEXTS, answers, strict=True):
        print(f"{text}: {answer.body}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder))
