# SPDX-License-Identifier: GPL-3.0-or-later
"""Ansible loads a callback from here by itself, and one from the collection's plugins only where it is configured."""

from ansible_collections.pinion.cluster.plugins.plugin_utils import closing


class CallbackModule(closing.Closing):
    """Ends each run with a summary."""
