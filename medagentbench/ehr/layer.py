from medagentbench.ehr.overlay_source import OverlaySource as Layer

__all__ = ["Layer"]
