"""`collect` and `report`, which know the daemon only through MQTT and load no vision library.

broker ─▶ collector ─┐                      ┌─▶ table (CSV)
                     ├─▶ ledger ─▶ database ─▶ figures
events file ─▶ survey┘                      └─▶ page (HTML)
"""
