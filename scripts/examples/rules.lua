-- A site's own advice. Name this file in jobsum.toml as advice.rules_file, and put in your own
-- partitions and sizes. docs/advice.md lists the fields of `job`.

-- Suggests a slice of a GPU for work that would not notice the difference.
function rules.fits_a_mig_slice(job)
  local slice_gb = 10
  if job.partition ~= "gpu" or job.gpus ~= 1 or job.shares_gpus or job.state ~= "COMPLETED" then return end
  if job.gpu_percent > 0 and job.gpu_percent < 15 and job.used_gpu_memory_gb < 0.8 * slice_gb then
    local text = "The job used %.1f GB of GPU memory and little of the GPU, so it would fit a %d GB MIG slice."
    return text:format(job.used_gpu_memory_gb, slice_gb), "--partition=mig"
  end
end

-- Finds jobs whose cores and memory would have fitted on fewer nodes.
function rules.spread_over_too_many_nodes(job)
  local node_cores, node_gb = 64, 256
  if job.gpus > 0 then return end
  local enough = math.ceil(math.max(job.cpus / node_cores, job.memory_gb / node_gb))
  if job.nodes > enough then
    local text = "The job was spread over %d nodes but fits on %d, where its tasks would talk faster."
    return text:format(job.nodes, enough), "--nodes=" .. enough
  end
end
