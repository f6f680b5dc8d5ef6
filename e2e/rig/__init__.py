"""A Kubernetes API server that authenticates as EKS does, made of real parts on loopback.

    client -> kube-apiserver and etcd -> host shim -> aws-iam-authenticator -> STS stand-in

Only the shim and the stand-in are ours. Neither was compared with real EKS or real STS.
"""
