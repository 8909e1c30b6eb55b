"""The workbench. `panel` joins the pages; reading, fitting, sweeping and exporting know no widgets."""
