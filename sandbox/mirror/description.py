"""What the mirror serves, in words for a prompt."""

from collections.abc import Sequence

from worldseal.sandbox.mirror import own_hosts, urls
from worldseal.sandbox.mirror.libraries import BY_HEADING, CDNJS


def describe(libraries: Sequence[str] = ()) -> str:
    """The hosts and packages, with a pack's own `libraries`, as Markdown."""
    groups = {**BY_HEADING, **({"for this task": list(libraries)} if libraries else {})}
    return "\n".join(
        [
            "Only these npm packages, in any published version, and the packages that they depend"
            " on can be loaded:",
            "",
            *(f"- {heading}: {', '.join(names)}" for heading, names in groups.items()),
            "",
            f"Load them from these CDNs: {', '.join(urls.CDNS)}. Of cdnjs, these libraries are "
            f"served: {', '.join(CDNJS)}. So are the builds on the libraries' own hosts: "
            f"{', '.join(own_hosts.HOSTS)}. Nothing else on the network can be reached.",
        ]
    )
