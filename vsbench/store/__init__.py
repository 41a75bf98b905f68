"""The runs folder: keys, records, folders, migrations and the query over them."""
