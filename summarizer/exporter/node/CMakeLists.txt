jobsum_exporter(node ${CMAKE_DL_LIBS})
