use eksplain_aws::{Identity, Principal};

#[test]
fn identities_compare_only_where_the_answer_is_certain() {
    let role = Identity::of_arn("arn:aws:iam::111111111111:role/team/deploy");
    let same = |arn| role.same_as(&Identity::of_arn(arn));
    assert_eq!(same("arn:aws:sts::111111111111:assumed-role/Deploy/session"), Some(true));
    assert_eq!(same("arn:aws:iam::222222222222:role/deploy"), Some(false));
    assert_eq!(same("arn:aws:iam::111111111111:user/deploy"), Some(false));

    let key = |id: &str| Identity { account: None, principal: Principal::KeyOwner(id.to_owned()) };
    assert_eq!(key("AKIAONE").same_as(&key("AKIAONE")), Some(true));
    assert_eq!(key("AKIAONE").same_as(&key("AKIATWO")), None);
    assert_eq!(key("AKIAONE").same_as(&role), Some(false));
    assert_eq!(key("ASIAONE").same_as(&role), None);

    let sso = Identity { account: role.account.clone(), principal: Principal::PermissionSet("Admin".to_owned()) };
    let reserved = |name| Identity::of_arn(&format!("arn:aws:sts::111111111111:assumed-role/AWSReservedSSO_{name}/me"));
    assert_eq!(sso.same_as(&reserved("Admin_0123abcd")), Some(true));
    assert_eq!(sso.same_as(&reserved("Admin_Two_0123abcd")), Some(false));
}
