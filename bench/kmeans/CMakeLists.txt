find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(kmeans_bench kmeans_bench.cc)
target_include_directories(kmeans_bench PRIVATE ${PROJECT_SOURCE_DIR}/examples)
target_link_libraries(kmeans_bench PRIVATE colstash::colstash CLI11::CLI11
                                           nlohmann_json::nlohmann_json)
