provider "aws" {
  region = "us-gov-west-1"
}

data "aws_partition" "this" {}

resource "aws_iam_policy" "records" {
  name = "records"

  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = "route53:ChangeResourceRecordSets"
      Resource = "arn:aws:route53:::hostedzone/*"
    }]
  })
}
