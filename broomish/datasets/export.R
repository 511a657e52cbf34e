# Writes the bundled data sets and their column types. Run from the project's root:
#   Rscript broomish/datasets/export.R
names <- c("airquality", "anscombe", "cars", "faithful", "iris", "LifeCycleSavings", "longley",
           "mtcars", "PlantGrowth", "stackloss", "swiss", "ToothGrowth", "trees", "warpbreaks",
           "women")
folder <- "broomish/datasets"

column_type <- function(x) {
  if (is.factor(x)) levels(x) else if (is.integer(x) && !anyNA(x)) "int64" else "float64"
}

types <- list()
for (name in names) {
  frame <- getExportedValue("datasets", name)
  write.csv(frame, file.path(folder, paste0(name, ".csv")), na = "")
  types[[name]] <- lapply(frame, column_type)
}
jsonlite::write_json(types, file.path(folder, "types.json"), auto_unbox = TRUE, pretty = TRUE)
