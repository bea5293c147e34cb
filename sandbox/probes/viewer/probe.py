"""This probe has no part in the scout and shoot runs. It lends its page script to the policy."""

from worldseal.sandbox.probes.base import Probe
from worldseal.sandbox.settings import RunSettings


class ViewerProbe(Probe[RunSettings]):
    pass
