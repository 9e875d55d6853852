"""A LangGraph writer revises its draft until a reviewer, in another process, approves it.

The two graphs share only the post office, so the reviewer could as well be Claude Code, a shell
script or a person. The models are scripted: put your own chat models in their place.

    pip install langgraph
"""

import multiprocessing
import tempfile
from typing import TypedDict

from langchain_core.language_models import FakeListChatModel
from langgraph.graph import END, START, MessagesState, StateGraph

import agentpost


class Article(TypedDict, total=False):
    topic: str
    draft: str
    review: str
    thread: str


def writer_graph(writer: agentpost.Agent):
    model = FakeListChatModel(responses=["Mail is good.", "Mail survives a crash."])

    def write(state: Article) -> Article:
        prompt = f"Write a line on {state['topic']}. The last review: {state.get('review')}"
        return {"draft": model.invoke(prompt).text}

    def get_review(state: Article) -> Article:
        # All rounds are one thread, so its turn limit ends a pair that never agrees.
        answer = writer.ask("reviewer", state["draft"], thread=state.get("thread"))
        return {"review": answer.body, "thread": answer.thread}

    graph = StateGraph(Article).add_sequence([write, get_review]).add_edge(START, "write")
    graph.add_conditional_edges(
        "get_review", lambda state: END if state["review"] == "Approved." else "write"
    )
    return graph.compile()


def serve_reviews(url: str) -> None:
    model = FakeListChatModel(responses=["Say why.", "Approved."])

    def review(state: MessagesState) -> MessagesState:
        return {"messages": [model.invoke(state["messages"])]}

    graph = StateGraph(MessagesState).add_node(review).add_edge(START, "review").compile()
    with agentpost.connect(url) as office:
        reviewer = office.agent("reviewer")
        while True:
            for mail in reviewer.receive(wait=60):
                with mail:
                    result = graph.invoke({"messages": [("user", f"Review this: {mail.body}")]})
                    mail.reply(result["messages"][-1].text)


def main(url: str) -> None:
    with agentpost.connect(url) as office:
        writer = office.join("writer")
        office.join("reviewer", about="Reviews drafts")
        reviewer = multiprocessing.Process(target=serve_reviews, args=(url,))
        reviewer.start()
        try:
            article = writer_graph(writer).invoke({"topic": "durable mail"})
        finally:
            reviewer.terminate()
            reviewer.join()
        for message in office.thread(article["thread"]).messages:
            print(f"{message.sender}: {message.body}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
