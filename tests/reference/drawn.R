# What a base plot draws, read from the device's list of drawing calls.
drawn <- function(plotting) {
  pdf(NULL)
  dev.control("enable")
  on.exit(dev.off())
  force(plotting)
  calls <- lapply(recordPlot()[[1]], `[[`, 2)
  of <- function(name) lapply(Filter(function(call) identical(call[[1]]$name, name), calls), `[`, -1)
  xy <- function(type) {
    lapply(Filter(function(call) call[[2]] == type, of("C_plotXY")), function(call) cbind(call[[1]]$x, call[[1]]$y))
  }
  list(points = xy("p"), lines = xy("l"),
       slopes = unlist(lapply(of("C_abline"), `[`, 1:2)),
       bands = lapply(of("C_polygon"), function(call) sort(call[[2]])))
}
