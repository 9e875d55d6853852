"""The card that describes an agent to A2A clients."""

from __future__ import annotations

from a2a import types

from agentpost import __version__

_MODES = ("text/plain", "application/json", "*/*")


def card(name: str, about: str, url: str) -> types.AgentCard:
    """Return the card of the agent that is reached at `url`."""
    description = about or f"{name}, an agent with a mailbox at an agentpost post office."
    bearer = types.HTTPAuthSecurityScheme(
        scheme="Bearer", description="A token from `agentpost token create NAME`."
    )
    return types.AgentCard(
        name=name,
        description=description,
        version=__version__,
        supported_interfaces=[
            types.AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
        ],
        capabilities=types.AgentCapabilities(streaming=True, push_notifications=False),
        security_schemes={"token": types.SecurityScheme(http_auth_security_scheme=bearer)},
        security_requirements=[types.SecurityRequirement(schemes={"token": types.StringList()})],
        default_input_modes=_MODES,
        default_output_modes=_MODES,
        skills=[types.AgentSkill(id="task", name=name, description=description, tags=["mail"])],
    )
