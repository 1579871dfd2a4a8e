// SPDX-License-Identifier: GPL-2.0 OR BSD-3-Clause
/* What other users may do, and whose their new files are. */
#include <endian.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

#include "fixture.hpp"

using namespace files;

namespace
{

/* A server that uses its own list of groups must have these. */
constexpr gid_t project = 3100;
const User member = { 3001, { 3001, project } }, outsider = { 3003, { 3003 } };

/* As "setfacl -m u:UID:rwx" on a directory of mode 0770. */
void admit(const Path &path, const char *attribute, uid_t uid)
{
	const auto entry = [](int tag, int bits, uid_t id = ACL_UNDEFINED_ID) {
		return posix_acl_xattr_entry{ htole16(tag), htole16(bits),
					      htole32(id) };
	};
	const struct {
		posix_acl_xattr_header header;
		posix_acl_xattr_entry entries[5];
	} acl = { { htole32(POSIX_ACL_XATTR_VERSION) },
		  { entry(ACL_USER_OBJ, 7), entry(ACL_USER, 7, uid),
		    entry(ACL_GROUP_OBJ, 7), entry(ACL_MASK, 7),
		    entry(ACL_OTHER, 0) } };

	MUST(setxattr(path, attribute, &acl, sizeof(acl), 0));
}

string creates(const User &user, const Path &path)
{
	return as(user, [&] {
		return outcome(open(path, O_WRONLY | O_CREAT, 0644));
	});
}

class Users : public RootFixture {
protected:
	void make_project()
	{
		MUST(mkdir(disk / "project", 0));
		MUST(chown(disk / "project", 0, project));
		MUST(chmod(disk / "project", 02770));
	}

	void make_closed(mode_t mode)
	{
		MUST(mkdir(one / "closed", mode));
		MUST(mkdir(one / "closed/open", 0));
		MUST(chmod(one / "closed/open", 0777));
	}

	string creates_in_its_working_directory()
	{
		Child child([&] {
			MUST(chdir(one / "closed/open"));
			return creates(member, { "mine" });
		});

		return child.wait();
	}
};

TEST_F(Users, a_new_file_has_its_user_and_the_directorys_group)
{
	make_project();
	ASSERT_EQ(creates(member, one / "project/mine"), "ok");
	EXPECT_EQ(status(two / "project/mine").st_uid, member.uid);
	EXPECT_EQ(status(two / "project/mine").st_gid, project);
	EXPECT_EQ(creates(outsider, one / "project/theirs"), "EACCES");
}

TEST_F(Users, a_process_has_the_groups_that_it_was_given)
{
	make_project();
	EXPECT_EQ(creates({ outsider.uid, { project } }, one / "project/mine"),
		  "ok");
}

TEST_F(Users, a_new_directory_keeps_its_set_group_id_bit)
{
	make_project();
	admit(disk / "project", "system.posix_acl_access", outsider.uid);
	admit(disk / "project", "system.posix_acl_default", outsider.uid);
	ASSERT_EQ(as(outsider,
		     [&] { return outcome(mkdir(one / "project/new", 0777)); }),
		  "ok");
	EXPECT_EQ(status(disk / "project/new").st_mode, S_IFDIR | 02770);
	EXPECT_EQ(status(disk / "project/new").st_gid, project);
}

TEST_F(Users, an_inherited_descriptor_works_below_a_closed_directory)
{
	make_closed(0700);
	for (const mode_t mode : { 0700, 0750 }) {
		MUST(chmod(one / "closed", mode));

		File out(one / "closed/out", O_WRONLY | O_CREAT | O_TRUNC);
		const string text = std::to_string(mode);

		EXPECT_EQ(as(member,
			     [&] {
				     out.status();
				     out.write(text);
				     return "ok";
			     }),
			  "ok");
		out.close();
		EXPECT_EQ(contents(disk / "closed/out"), text);
	}
}

TEST_F(Users, a_working_directory_works_below_a_closed_directory)
{
	make_closed(0700);
	EXPECT_EQ(creates_in_its_working_directory(), "ok");
	EXPECT_EQ(as(member,
		     [&] {
			     return outcome(open(one / "closed/open",
						 O_RDONLY | O_DIRECTORY));
		     }),
		  "EACCES");
}

TEST_F(Users, a_working_directory_works_below_one_that_is_open_to_its_group)
{
	make_closed(0750);
	EXPECT_EQ(creates_in_its_working_directory(), "ok");
}

TEST_F(Users, a_program_need_not_be_readable)
{
	const Path program = one / "echo";

	put(program, contents({ "/bin/echo" }));
	MUST(chmod(program, 0711));
	EXPECT_EQ(as(member, [&] { return outcome(open(program, O_RDONLY)); }),
		  "EACCES");
	/* A child that has become another program has no answer. */
	EXPECT_EQ(as(member,
		     [&] {
			     return outcome(
				     execl(program, "echo", "-n", nullptr));
		     }),
		  "");
}

} // namespace
