import os
import sys

import pytest

from support import ROOT


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Spark on two local cores, whose workers run this Python and this tree's package."""
    from pyspark.sql import SparkSession

    environment = {
        "JAVA_HOME": f"{sys.prefix}/lib/jvm",
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": os.pathsep.join([f"{ROOT}/python/src", f"{ROOT}/tests"]),
        "SPARK_LOCAL_IP": "127.0.0.1",
    }
    settings = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # The jobs are short.
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
    with session:
        yield session
