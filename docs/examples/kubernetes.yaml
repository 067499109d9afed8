# Four shards of one job. The image must hold batchrun, and the volume must be ReadWriteMany.
apiVersion: batch/v1
kind: Job
metadata:
  name: batchrun
spec:
  completionMode: Indexed
  completions: 4 # the N of --shard, below
  parallelism: 4
  backoffLimit: 6
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: batchrun
          image: registry.example.org/batchrun
          workingDir: /data
          # Exit status 1 says that some items failed. The shard is done all the same, so only a
          # run that did not finish is started again, and it resumes.
          command:
            - bash
            - -c
            - |
              batchrun --shard "$JOB_COMPLETION_INDEX/4" --resume inbox/ --schema order.json &
              trap 'kill -TERM $!; wait $!; exit 143' TERM
              wait $! || [ $? = 1 ]
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: batchrun-data}
