"""Per-step arrays and pictures out of HDF5, Arrow and Parquet files, whoever wrote them."""
