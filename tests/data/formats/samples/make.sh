#!/bin/sh
# Writes the samples beside it. Needs R, pyspark with Java, zstd and pzstd.
set -e
cd "$(dirname "$0")"

Rscript -e '
rows <- data.frame(obs = c("a", "b c", "b c"), pred = c("a", "a", "b c"), p = c(0.9, NA, 0.2))
write.table(rows, "r_blanks.txt")
write.table(rows, "r_tabs.tsv", sep = "\t")
rows$obs[1] <- "5\" nail"
write.table(rows, "r_escaped.txt")
'

python - <<'PYTHON'
import glob, shutil, tempfile
from pyspark.sql import SparkSession

builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
spark = builder.config("spark.driver.host", "127.0.0.1").getOrCreate()
texts = ['a 5" nail, bent', "C:\\", 'say "hi"', "C:\\, D:\\", '\\"', "two\nlines", "a\\\\b"]
with tempfile.TemporaryDirectory() as folder:
    frame = spark.createDataFrame([(text, 1) for text in texts], ["text", "label"])
    frame.coalesce(1).write.csv(folder + "/out", header=True)
    shutil.copy(*glob.glob(folder + "/out/part-*.csv"), "spark.csv")
PYTHON

rows='truth,prediction\ncat,cat\ndog,cat\n'
printf "$rows" | pzstd -q -c > pzstd.csv.zst
printf "$rows" | zstd -q -c --long=31 > long_window.csv.zst
