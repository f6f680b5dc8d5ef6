AWSTemplateFormatVersion: "2010-09-09"
Parameters:
  ClusterName:
    Type: String
    Default: demo
Resources:
  Cluster:
    Type: AWS::EKS::Cluster
    Properties:
      Name: !Ref ClusterName
      RoleArn: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/cluster
      AccessConfig:
        AuthenticationMode: API
      ResourcesVpcConfig:
        SubnetIds: [subnet-1, subnet-2]
  Provider:
    Type: AWS::IAM::OIDCProvider
    Properties:
      Url: !GetAtt Cluster.OpenIdConnectIssuerUrl
      ClientIdList: [sts.amazonaws.com]
  Controller:
    Type: AWS::IAM::Role
    Properties:
      RoleName: controller
      AssumeRolePolicyDocument: !Sub
        - |
          {
            "Version": "2012-10-17",
            "Statement": [{
              "Effect": "Allow",
              "Action": "sts:AssumeRoleWithWebIdentity",
              "Principal": {"Federated": "${Provider}"},
              "Condition": {"StringEquals": {"${Issuer}:sub": "system:serviceaccount:default:karpenter"}}
            }]
          }
        - Issuer: !Select [1, !Split ["//", !GetAtt Cluster.OpenIdConnectIssuerUrl]]
      Policies:
        - PolicyName: controller
          PolicyDocument:
            Version: 2012-10-17
            Statement:
              - Effect: Allow
                Resource: "*"
                Action: [
                  "ec2:CreateLaunchTemplate",
                  "ec2:CreateTags",
                  "ec2:DeleteLaunchTemplate",
                  "ec2:Describe*",
                  "ec2:RunInstances",
                  "ec2:TerminateInstances",
                  "eks:DescribeCluster",
                  "iam:*InstanceProfile",
                  "iam:PassRole",
                  "pricing:GetProducts",
                  "ssm:GetParameter",
                ]
  Node:
    Type: AWS::IAM::Role
    Properties:
      RoleName: node
      AssumeRolePolicyDocument:
        Version: 2012-10-17
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal:
              Service: ec2.amazonaws.com
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKSWorkerNodePolicy
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEKS_CNI_Policy
        - !Sub arn:${AWS::Partition}:iam::aws:policy/AmazonEC2ContainerRegistryPullOnly
  NodeEntry:
    Type: AWS::EKS::AccessEntry
    Properties:
      ClusterName: !Ref Cluster
      PrincipalArn: !GetAtt Node.Arn
      Type: STANDARD
