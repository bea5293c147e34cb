from worldseal.sandbox.probes import EvidenceFields


class ClickEvidence(EvidenceFields):
    titles: dict[str, str] | None = None
