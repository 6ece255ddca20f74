"""The second opinion: derivatives found without the machine's derivative rules, and the marking of people's working."""
