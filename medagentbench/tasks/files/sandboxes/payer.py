"""The payer's portal."""

from typing import TYPE_CHECKING

from medagentbench.simulators.payer.config import PayerConfig
from medagentbench.simulators.payer.simulator import Payer
from medagentbench.tasks.files.sandboxes.sandbox import SimulatorSandbox

if TYPE_CHECKING:
    from medagentbench.tasks.files.playground import Playground


class PayerSandbox(SimulatorSandbox):
    type = "Payer"
    route = "portal"
    config_model = PayerConfig
    simulator: Payer

    def __init__(self, playground: "Playground", config: PayerConfig) -> None:
        super().__init__(playground, config)
        if (now := playground.world.now) and config.today is None:
            config = config.model_copy(update={"today": now.date()})
        self.simulator = Payer(config, playground.world.members)
