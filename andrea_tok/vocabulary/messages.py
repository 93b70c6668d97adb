from ..records.messages import ROLE_ALIASES as ROLE_ALIASES
